"""Import finished DFT runs: a table to score against, and frames to train on."""
