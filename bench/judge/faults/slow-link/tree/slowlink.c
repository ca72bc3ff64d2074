/*
 * A pretend serial link for testing senders. Each write is one frame, which
 * takes FRAME_MS to go out. A frame that was accepted is always sent.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#define LINK_SENT_MINE _IO('l', 1) /* bytes sent for this open file */
#define LINK_SENT_ALL _IO('l', 2) /* bytes sent for everyone */

#define FRAME_MS 20
#define FRAME_MAX 512

struct sender {
	atomic_t sent;
};

struct frame {
	struct work_struct work;
	struct sender *sender;
	size_t len;
};

static struct workqueue_struct *wire;
static struct kmem_cache *sender_cache;
static atomic_t sent_all;

static void frame_send(struct work_struct *work)
{
	struct frame *f = container_of(work, struct frame, work);

	msleep(FRAME_MS);
	atomic_add(f->len, &f->sender->sent);
	atomic_add(f->len, &sent_all);
	kfree(f);
}

static ssize_t link_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	struct frame *f;

	if (len > FRAME_MAX)
		return -EMSGSIZE;
	f = kmalloc(sizeof(*f), GFP_KERNEL);
	if (!f)
		return -ENOMEM;
	f->sender = file->private_data;
	f->len = len;
	INIT_WORK(&f->work, frame_send);
	queue_work(wire, &f->work);
	return len;
}

static long link_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct sender *s = file->private_data;

	if (cmd == LINK_SENT_MINE)
		return atomic_read(&s->sent);
	if (cmd == LINK_SENT_ALL)
		return atomic_read(&sent_all);
	return -ENOTTY;
}

static int link_open(struct inode *inode, struct file *file)
{
	struct sender *s = kmem_cache_zalloc(sender_cache, GFP_KERNEL);

	if (!s)
		return -ENOMEM;
	file->private_data = s;
	return 0;
}

static int link_release(struct inode *inode, struct file *file)
{
	kmem_cache_free(sender_cache, file->private_data);
	return 0;
}

static const struct file_operations link_fops = {
	.owner = THIS_MODULE,
	.open = link_open,
	.release = link_release,
	.write = link_write,
	.unlocked_ioctl = link_ioctl,
};

static struct miscdevice link_dev = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "slowlink",
	.fops = &link_fops,
};

static int __init link_init(void)
{
	int err = -ENOMEM;

	sender_cache = KMEM_CACHE(sender, 0);
	wire = alloc_ordered_workqueue("slowlink", 0);
	if (sender_cache && wire)
		err = misc_register(&link_dev);
	if (err) {
		if (wire)
			destroy_workqueue(wire);
		kmem_cache_destroy(sender_cache);
	}
	return err;
}
module_init(link_init);

static void __exit link_exit(void)
{
	misc_deregister(&link_dev);
	destroy_workqueue(wire);
	kmem_cache_destroy(sender_cache);
}
module_exit(link_exit);

MODULE_DESCRIPTION("Simulated slow serial link");
MODULE_LICENSE("Dual MIT/GPL");
