# One kind of evidence within a window.

string name       # "face", "eyes", "pulse" or "vehicle"
bool present      # the newest usable sample is fresh
float64 age_s     # of that sample; NaN if there has been none
float64 coverage  # share of the window that usable samples cover, 0 to 1
