/* /proc/opslog: notes that operators leave for each other until the next boot. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "textbuf.h"

#define NOTE_MAX 1024

static struct textbuf notes;
static DEFINE_SPINLOCK(notes_lock);

static ssize_t opslog_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char *note;
	int err;

	if (len > NOTE_MAX)
		return -EMSGSIZE;
	note = memdup_user(buf, len);
	if (IS_ERR(note))
		return PTR_ERR(note);
	spin_lock(&notes_lock);
	err = textbuf_append(&notes, note, len);
	spin_unlock(&notes_lock);
	kfree(note);
	return err ? err : len;
}

static int opslog_show(struct seq_file *m, void *unused)
{
	spin_lock(&notes_lock);
	seq_write(m, notes.data, notes.len);
	spin_unlock(&notes_lock);
	return 0;
}

static int opslog_open(struct inode *inode, struct file *file)
{
	return single_open(file, opslog_show, NULL);
}

static const struct proc_ops opslog_ops = {
	.proc_open = opslog_open,
	.proc_read = seq_read,
	.proc_write = opslog_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static int __init opslog_init(void)
{
	int err = textbuf_init(&notes);

	if (err)
		return err;
	if (!proc_create("opslog", 0644, NULL, &opslog_ops)) {
		kfree(notes.data);
		return -ENOMEM;
	}
	return 0;
}
module_init(opslog_init);

static void __exit opslog_exit(void)
{
	remove_proc_entry("opslog", NULL);
	kfree(notes.data);
}
module_exit(opslog_exit);

MODULE_DESCRIPTION("Operators' notes");
MODULE_LICENSE("Dual MIT/GPL");
