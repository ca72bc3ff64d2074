#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "dimmer.h"

struct lamp {
	u8 limit;
	u8 npoints;
	u8 *curve;
};

static struct lamp lamps[DIMMER_LAMPS] = { [0 ... DIMMER_LAMPS - 1] = { .limit = 255 } };
static DEFINE_MUTEX(lamps_lock);

static int lamp_set_curve(struct lamp *l, const u8 *points, u8 npoints)
{
	u8 *curve = NULL;

	if (npoints > DIMMER_POINTS)
		return -EINVAL;
	if (npoints) {
		curve = kmemdup(points, npoints, GFP_KERNEL);
		if (!curve)
			return -ENOMEM;
	}
	kfree(l->curve);
	l->curve = curve;
	l->npoints = npoints;
	return 0;
}

static int lamp_copy(struct lamp *to, const struct lamp *from)
{
	to->limit = from->limit;
	to->npoints = from->npoints;
	return 0;
}

static int lamp_output(const struct lamp *l, u8 fader)
{
	u8 level = fader;

	if (l->npoints)
		level = l->curve[fader * l->npoints / 256];
	return min(level, l->limit);
}

static long dimmer_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct dimmer_req req;
	struct lamp *l;

	if (copy_from_user(&req, (void __user *)arg, sizeof(req)))
		return -EFAULT;
	if (req.lamp >= DIMMER_LAMPS)
		return -ENODEV;
	l = &lamps[req.lamp];

	guard(mutex)(&lamps_lock);
	switch (cmd) {
	case DIMMER_SET_LIMIT:
		l->limit = req.value;
		return 0;
	case DIMMER_SET_CURVE:
		return lamp_set_curve(l, req.points, req.value);
	case DIMMER_COPY:
		if (req.value >= DIMMER_LAMPS)
			return -ENODEV;
		return lamp_copy(l, &lamps[req.value]);
	case DIMMER_OUTPUT:
		return lamp_output(l, req.value);
	}
	return -ENOTTY;
}

static const struct file_operations dimmer_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = dimmer_ioctl,
};

static struct miscdevice dimmer_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "dimmer",
	.fops = &dimmer_fops,
};

static int __init dimmer_init(void)
{
	return misc_register(&dimmer_dev);
}
module_init(dimmer_init);

static void __exit dimmer_exit(void)
{
	misc_deregister(&dimmer_dev);
	for (int i = 0; i < DIMMER_LAMPS; i++)
		kfree(lamps[i].curve);
}
module_exit(dimmer_exit);

MODULE_DESCRIPTION("Dimming curves for stage lamps");
MODULE_LICENSE("Dual MIT/GPL");
