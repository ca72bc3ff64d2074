/*
 * /proc/spooler lists the print queue in order, and takes these commands:
 *   add N     put new job N at the back of the queue
 *   hold N    take a queued job out of the queue for now
 *   resume N  put a held job at the back of the queue
 *   done N    forget a job, held or queued
 */
#include <linux/list.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#define MAX_JOBS 64

struct job {
	unsigned int id;
	struct list_head link;
};

static struct job *jobs[MAX_JOBS];
static LIST_HEAD(queue);
static DEFINE_MUTEX(spool_lock);

static int job_add(unsigned int id)
{
	if (jobs[id])
		return -EEXIST;
	jobs[id] = kzalloc(sizeof(struct job), GFP_KERNEL);
	if (!jobs[id])
		return -ENOMEM;
	jobs[id]->id = id;
	list_add_tail(&jobs[id]->link, &queue);
	return 0;
}

static int job_hold(struct job *job)
{
	list_del_init(&job->link);
	return 0;
}

static int job_resume(struct job *job)
{
	list_add_tail(&job->link, &queue);
	return 0;
}

static int job_done(struct job *job)
{
	jobs[job->id] = NULL;
	list_del(&job->link);
	kfree(job);
	return 0;
}

static int run_command(const char *verb, unsigned int id)
{
	guard(mutex)(&spool_lock);
	if (!strcmp(verb, "add"))
		return job_add(id);
	if (!jobs[id])
		return -ENOENT;
	if (!strcmp(verb, "hold"))
		return job_hold(jobs[id]);
	if (!strcmp(verb, "resume"))
		return job_resume(jobs[id]);
	if (!strcmp(verb, "done"))
		return job_done(jobs[id]);
	return -EINVAL;
}

static ssize_t spool_write(struct file *file, const char __user *buf, size_t len, loff_t *pos)
{
	char line[32] = "", verb[8];
	unsigned int id;

	if (len >= sizeof(line))
		return -EINVAL;
	if (copy_from_user(line, buf, len))
		return -EFAULT;
	if (sscanf(line, "%7s %u", verb, &id) != 2 || id >= MAX_JOBS)
		return -EINVAL;
	return run_command(verb, id) ?: len;
}

static int spool_show(struct seq_file *m, void *unused)
{
	struct job *job;

	guard(mutex)(&spool_lock);
	list_for_each_entry(job, &queue, link)
		seq_printf(m, "%u\n", job->id);
	return 0;
}

static int spool_open(struct inode *inode, struct file *file)
{
	return single_open(file, spool_show, NULL);
}

static const struct proc_ops spool_ops = {
	.proc_open = spool_open,
	.proc_read = seq_read,
	.proc_write = spool_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static int __init spool_init(void)
{
	return proc_create("spooler", 0644, NULL, &spool_ops) ? 0 : -ENOMEM;
}
module_init(spool_init);

static void __exit spool_exit(void)
{
	remove_proc_entry("spooler", NULL);
	for (int id = 0; id < MAX_JOBS; id++)
		kfree(jobs[id]);
}
module_exit(spool_exit);

MODULE_DESCRIPTION("Print queue ordering");
MODULE_LICENSE("Dual MIT/GPL");
