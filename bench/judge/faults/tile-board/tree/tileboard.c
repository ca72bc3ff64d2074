/* A board of one-byte tiles for each open file, for LED panel mock-ups. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

struct tile_arg {
	__u16 x, y, value;
};

#define TILE_RESIZE _IOW('t', 1, struct tile_arg) /* x by y, all zero */
#define TILE_PUT _IOW('t', 2, struct tile_arg)
#define TILE_GET _IOW('t', 3, struct tile_arg) /* returns the tile */
#define TILE_ROTATE _IO('t', 4) /* a quarter turn clockwise */

#define MAX_SIDE 256

struct board {
	struct mutex lock;
	unsigned int width, height;
	unsigned int pitch; /* rows start on a word boundary */
	u8 *tiles;
};

static u8 *tile_at(struct board *b, unsigned int x, unsigned int y)
{
	return &b->tiles[y * b->pitch + x];
}

static int board_resize(struct board *b, unsigned int width, unsigned int height)
{
	u8 *tiles;

	if (!width || !height || width > MAX_SIDE || height > MAX_SIDE)
		return -EINVAL;
	tiles = kcalloc(height, ALIGN(width, 4), GFP_KERNEL);
	if (!tiles)
		return -ENOMEM;
	kfree(b->tiles);
	b->tiles = tiles;
	b->width = width;
	b->height = height;
	b->pitch = ALIGN(width, 4);
	return 0;
}

static int board_rotate(struct board *b)
{
	unsigned int x, y, pitch = ALIGN(b->height, 4);
	u8 *tiles = kcalloc(b->width, pitch, GFP_KERNEL);

	if (!tiles)
		return -ENOMEM;
	for (y = 0; y < b->height; y++)
		for (x = 0; x < b->width; x++)
			tiles[x * pitch + b->height - 1 - y] = *tile_at(b, x, y);
	kfree(b->tiles);
	b->tiles = tiles;
	swap(b->width, b->height);
	return 0;
}

static long board_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct board *b = file->private_data;
	struct tile_arg t = {};

	if (cmd != TILE_ROTATE && copy_from_user(&t, (void __user *)arg, sizeof(t)))
		return -EFAULT;
	guard(mutex)(&b->lock);
	switch (cmd) {
	case TILE_RESIZE:
		return board_resize(b, t.x, t.y);
	case TILE_ROTATE:
		return board_rotate(b);
	case TILE_PUT:
	case TILE_GET:
		if (t.x >= b->width || t.y >= b->height)
			return -ERANGE;
		if (cmd == TILE_GET)
			return *tile_at(b, t.x, t.y);
		*tile_at(b, t.x, t.y) = t.value;
		return 0;
	}
	return -ENOTTY;
}

static int board_open(struct inode *inode, struct file *file)
{
	struct board *b = kzalloc(sizeof(*b), GFP_KERNEL);

	if (!b)
		return -ENOMEM;
	mutex_init(&b->lock);
	file->private_data = b;
	return 0;
}

static int board_release(struct inode *inode, struct file *file)
{
	struct board *b = file->private_data;

	kfree(b->tiles);
	kfree(b);
	return 0;
}

static const struct file_operations board_fops = {
	.owner = THIS_MODULE,
	.open = board_open,
	.release = board_release,
	.unlocked_ioctl = board_ioctl,
};

static struct miscdevice board_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "tileboard",
	.fops = &board_fops,
};
module_misc_device(board_dev);

MODULE_DESCRIPTION("Tile boards");
MODULE_LICENSE("Dual MIT/GPL");
