"""The colours of classes, in their sorted order, for figures and pages alike."""

# Okabe and Ito's, which stay apart under the common kinds of colour blindness.
COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442", "#555555")
