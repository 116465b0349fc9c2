"""The default model: ridge discriminants averaged over their penalty, and short lists projected from them."""
