"""The experiments of Deng et al. (2018), on any corpus."""
