#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - ipc/sem.c <<'PERL'
my $io = <<'C';
/*
 * Get room for the values of a whole set: @fast if they fit, else from the
 * heap.  May sleep, so the set must be pinned with ipc_rcu_getref().
 */
static ushort *sem_io_alloc(struct sem_array *sma, ushort *fast)
{
	ushort *sem_io;

	if (sma->sem_nsems <= SEMMSL_FAST)
		return fast;

	sem_io = kvmalloc_array(sma->sem_nsems, sizeof(ushort), GFP_KERNEL);
	if (!sem_io)
		ipc_rcu_putref(&sma->sem_perm, sem_rcu_free);
	return sem_io;
}

/* Fetch and check the new values for SETALL.  The caller frees *@sem_io. */
static int sem_io_from_user(struct sem_array *sma, ushort **sem_io,
			    void __user *p)
{
	int i, nsems = sma->sem_nsems;
	ushort *vals;

	vals = sem_io_alloc(sma, *sem_io);
	if (!vals)
		return -ENOMEM;
	*sem_io = vals;

	if (copy_from_user(vals, p, nsems * sizeof(ushort)))
		return -EFAULT;

	for (i = 0; i < nsems; i++)
		if (vals[i] > SEMVMX)
			return -ERANGE;
	return 0;
}

C
my $get = <<'C';
			sem_io = sem_io_alloc(sma, fast_sem_io);
			if (!sem_io)
				return -ENOMEM;
C
my $set = <<'C';
		err = sem_io_from_user(sma, &sem_io, p);
		if (err) {
			ipc_rcu_putref(&sma->sem_perm, sem_rcu_free);
			goto out_free;
		}

C
s/(static int semctl_main.*?case GETALL:.*?)\t\t\tsem_io = kvmalloc_array.*?\}\n(.*?case SETALL:.*?)\t\tif \(nsems > SEMMSL_FAST.*?(\t\trcu_read_lock)/$io$1$get$2$set$3/s or die "no semctl_main\n";
PERL
