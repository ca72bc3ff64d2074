#define _GNU_SOURCE
#include <errno.h>
#include <stddef.h>
#include <sys/msg.h>

int main(void)
{
	static struct { long type; char text[6000]; } msg = { 1 };
	int id = msgget(IPC_PRIVATE, 0600);
	struct msqid_ds ds;

	if (msgsnd(id, &msg, sizeof(msg.text), 0) || msgctl(id, IPC_STAT, &ds))
		return 1;
	/* The message is longer than a page, and will not fit in again. */
	ds.msg_qbytes = 100;
	if (msgctl(id, IPC_SET, &ds))
		return 1;
	if (msgrcv(id, (void *)8, sizeof(msg.text), 0, 0) >= 0 || errno != EFAULT)
		return 1;
	return msgctl(id, IPC_RMID, NULL);
}
