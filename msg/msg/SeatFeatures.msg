# The reconstruction node's output for one seat.

std_msgs/Header header   # stamp: the end of the window
string seat
Embedding[] embeddings   # one for each of the bundle's modalities, or none
string problem           # why there are none
