# One hand, by all the views that saw it.

string side                       # the person's own: "left" or "right"
string held                       # "none", "phone", "beverage", "tablet"; "unknown" with no bundle
float64[] object_probabilities    # in that order; empty if unknown
string location                   # "wheel", "lap", "air", "radio", "cupholder" or "unknown"
float64[] location_probabilities  # in that order; empty while the hand holds something
bool at_ear
bool raised                       # before the chest
string[] views
float64[] x                       # per view, in fractions of its upright image
float64[] y
