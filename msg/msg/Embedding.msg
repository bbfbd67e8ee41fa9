# What a model has made of one modality's window.

string modality
float64[] values
bool reconstructed   # inferred from the other modalities, not measured
float64 uncertainty  # the expected RMS error of the values; 0 if measured
