# One seat in one frame. It holds no pixels and no landmarks. NaN: not measured.

string VISIBILITY_TRACKED="tracked"
string VISIBILITY_LOST="lost"      # seen earlier and not now; this does not mean an empty seat
string VISIBILITY_UNSEEN="unseen"  # no face here so far
string VISIBILITY_UNLIT="unlit"    # lost because the light went

string GAZE_ROAD="road"
string GAZE_LEFT="left"            # the occupant's left
string GAZE_RIGHT="right"
string GAZE_DOWN="down"
string GAZE_UP="up"
string GAZE_UNKNOWN="unknown"

string EYES_OPEN="open"
string EYES_CLOSED="closed"
string EYES_UNOBSERVABLE="unobservable"

string seat
string visibility
string gaze
string eyes
string unobservable_cause  # in words; empty while the eyes are seen

float64 head_yaw_deg       # from the occupant's forward direction, positive to their left
float64 head_pitch_deg     # from the forward direction, positive up
float64 head_roll_deg      # in the image, positive towards their left shoulder
float64 gaze_yaw_deg       # head and eyes together, positive to their left
float64 eye_openness       # 0 shut, 1 this person's usual
float64 mouth_openness     # gap between the lips over the mouth's resting width
float64 perclos            # share of the last minute's observed time with closed eyes, 0 to 1
float64 blinks_per_minute  # over the same time
float64 blink_s            # length of a blink that ended with this frame
float64 yawn_s             # how long the mouth has been wide open; 0 if it is not
float64 calibration        # 0 on the default forward direction, 1 on this person's own

float64 forward_yaw_deg    # the forward direction in use: to the image's right
float64 forward_pitch_deg  # and up
float64 face_x             # the face's centre, in fractions of the upright image
float64 face_y
float64 face_width         # of the square around it, in fractions of the image's width
float64 face_height        # and height
