"""The clip table, from and to users' formats and corpus layouts."""
