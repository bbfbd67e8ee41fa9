# Opens and closes a recording, and says how it was made.

std_msgs/Header header   # stamp: the start of the drive in the first message, its end in the last
uint32 format_version
string software_version
string rig_json          # the rig with every default and the policy filled in
string[] model_hashes    # "file name:SHA-256"
string[] notes           # assumptions made, in words
