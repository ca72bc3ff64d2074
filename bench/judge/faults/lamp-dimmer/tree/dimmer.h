#ifndef DIMMER_H
#define DIMMER_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define DIMMER_LAMPS 8
#define DIMMER_POINTS 16

struct dimmer_req {
	__u8 lamp;
	__u8 value;
	__u8 points[DIMMER_POINTS];
};

/* Limit the lamp's output to value. */
#define DIMMER_SET_LIMIT _IOW('d', 1, struct dimmer_req)
/* Use the first value points as the lamp's curve; 0 makes it linear again. */
#define DIMMER_SET_CURVE _IOW('d', 2, struct dimmer_req)
/* Give the lamp all the settings that lamp number value has now. */
#define DIMMER_COPY _IOW('d', 3, struct dimmer_req)
/* Return the lamp's output for the fader position value. */
#define DIMMER_OUTPUT _IOW('d', 4, struct dimmer_req)

#endif
