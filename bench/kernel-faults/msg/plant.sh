#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - ipc/msg.c <<'PERL'
my $back = <<'C';
/*
 * A receiver could not take delivery of @msg.  Rather than lose it, hand it to
 * the next receiver or put it back at the head of the queue, limits allowing.
 * Consumes @msg.
 */
static void msg_put_back(struct ipc_namespace *ns, int msqid,
			 struct msg_msg *msg)
{
	struct msg_queue *msq;
	DEFINE_WAKE_Q(wake_q);

	rcu_read_lock();
	msq = msq_obtain_object_check(ns, msqid);
	if (IS_ERR(msq))
		goto out;

	ipc_lock_object(&msq->q_perm);
	if (!ipc_valid_object(&msq->q_perm) ||
	    !msg_fits_inqueue(msq, msg->m_ts))
		goto out_unlock;

	if (!pipelined_send(msq, msg, &wake_q)) {
		list_add(&msg->m_list, &msq->q_messages);
		msq->q_cbytes += msg->m_ts;
		msq->q_qnum++;
		percpu_counter_add_local(&ns->percpu_msg_bytes, msg->m_ts);
		percpu_counter_add_local(&ns->percpu_msg_hdrs, 1);
	}
	msg = NULL;

out_unlock:
	ipc_unlock_object(&msq->q_perm);
	wake_up_q(&wake_q);
out:
	if (msg)
		free_msg(msg);
	rcu_read_unlock();
}

C
my $call = <<'C';
	if ((long)bufsz == -EFAULT && !(msgflg & MSG_COPY))
		msg_put_back(ns, msqid, msg);
	else
C
s/(static long do_msgrcv.*?= msg_handler[^\n]*\n)/$back$1$call\t/s or die "no do_msgrcv\n";
PERL
