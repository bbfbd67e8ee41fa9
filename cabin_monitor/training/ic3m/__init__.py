"""IC3M: semi-supervised classification that reconstructs missing modalities."""
