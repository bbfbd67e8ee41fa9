# How much one modality drove an estimate.

string modality
float64 share       # of the changes in the answer when each modality is left out; they add up to 1
bool reconstructed  # inferred from the other modalities, not measured
