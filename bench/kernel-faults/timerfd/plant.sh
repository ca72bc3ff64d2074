#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/timerfd.c <<'PERL'
my $stop = <<'C';
/*
 * Most timers have run out, or were never set, by the time they are closed.
 * Leave the timer base alone for those.  A callback that is still finishing
 * on another CPU is covered by the grace period before the context is freed.
 */
static void timerfd_stop(struct timerfd_ctx *ctx)
{
	bool queued;

	spin_lock_irq(&ctx->wqh.lock);
	queued = ctx->queued;
	spin_unlock_irq(&ctx->wqh.lock);
	if (!queued)
		return;

	if (isalarm(ctx))
		alarm_cancel(&ctx->t.alarm);
	else
		hrtimer_cancel(&ctx->t.tmr);
}

C
s/(\tbool might_cancel;\n)/$1\tbool queued;\t\t\t\/* protected by wqh.lock *\/\n/ or die "no timerfd_ctx\n";
s/(\tctx->expired = 1;\n)/$1\tctx->queued = false;\n/ or die "no timerfd_triggered\n";
s/(int timerfd_setup\(.*?\tctx->ticks = 0;\n)/$1\tctx->queued = texp != 0;\n/s or die "no timerfd_setup\n";
s/(static int timerfd_release.*?_cancel\(ctx\);\n).*?(\tkfree_rcu)/$stop$1\ttimerfd_stop(ctx);\n$2/s or die "no timerfd_release\n";
s/(ssize_t timerfd_read.*?hrtimer_restart.*?\}\n)/$1\t\t\tctx->queued = true;\n/s or die "no timerfd_read\n";
PERL
