/* Counts how often each badge passes a door during a shift. */
#include <linux/fs.h>
#include <linux/jhash.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/random.h>

#define BADGES_NEW_SHIFT _IO('b', 1) /* forget all the counts */
#define BADGES_SWIPE _IO('b', 2) /* count badge arg; returns its count */
#define BADGES_COUNT _IO('b', 3) /* returns the count of badge arg */

#define NR_SLOTS 64
#define MAX_BADGES 56

struct slot {
	u32 badge;
	u32 swipes; /* 0 in a free slot */
};

static struct slot slots[NR_SLOTS];
static unsigned int nr_badges;
static u32 salt;
static DEFINE_MUTEX(badges_lock);

/* The badge's slot, or the free one where it belongs. */
static struct slot *find_slot(u32 badge)
{
	unsigned int i = jhash_1word(badge, salt) % NR_SLOTS;

	while (slots[i].swipes && slots[i].badge != badge)
		i++;
	return &slots[i];
}

static void new_shift(void)
{
	memset(slots, 0, sizeof(slots));
	nr_badges = 0;
	salt = get_random_u32();
}

static long swipe(u32 badge)
{
	struct slot *s = find_slot(badge);

	if (!s->swipes) {
		if (nr_badges == MAX_BADGES)
			return -ENOSPC;
		nr_badges++;
		s->badge = badge;
	}
	return ++s->swipes;
}

static long badges_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	guard(mutex)(&badges_lock);
	switch (cmd) {
	case BADGES_NEW_SHIFT:
		new_shift();
		return 0;
	case BADGES_SWIPE:
		return swipe(arg);
	case BADGES_COUNT:
		return find_slot(arg)->swipes;
	}
	return -ENOTTY;
}

static const struct file_operations badges_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = badges_ioctl,
};

static struct miscdevice badges_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "badges",
	.fops = &badges_fops,
};
module_misc_device(badges_dev);

MODULE_DESCRIPTION("Door badge counter");
MODULE_LICENSE("Dual MIT/GPL");
