"""The plots of a tab, and the parts that the lab and the wizard draw with too."""
