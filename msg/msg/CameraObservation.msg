# What one frame of one camera shows. Sent for every frame, usable or not.

string HEALTH_OK="ok"
string HEALTH_DARK="dark"        # too dark or too flat to show anything
string HEALTH_CORRUPT="corrupt"  # the frame would not decode
string HEALTH_FAILED="failed"    # a model raised an error
string HEALTH_FROZEN="frozen"    # the same image again and again
string HEALTH_MOVING="moving"    # a pan camera between two stops; no fault
string HEALTH_STALLED="stalled"  # its servo is stuck
string HEALTH_NO_ANGLE="no_angle"  # its servo is silent

std_msgs/Header header   # stamp: the frame's capture time
string camera            # its name in the rig
string health
FaceObservation[] faces  # the seats measured in this frame; none unless health is "ok"
float64 pan_deg          # measured at capture; NaN for a fixed camera
