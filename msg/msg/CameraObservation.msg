# What one frame of one camera shows. Sent for every frame, usable or not.

string HEALTH_OK="ok"
string HEALTH_DARK="dark"        # too dark or too flat to show anything
string HEALTH_CORRUPT="corrupt"  # the frame would not decode
string HEALTH_FAILED="failed"    # a model raised an error

std_msgs/Header header   # stamp: the frame's capture time
string camera            # its name in the rig
string health
FaceObservation[] faces  # one per seat that the camera covers; none unless health is "ok"
