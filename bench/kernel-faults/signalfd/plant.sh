#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/signalfd.c <<'PERL'
my $limits = <<'C';
/* Records gathered by one read, and how long their buffer is kept unused. */
#define SIGNALFD_BATCH		32
#define SIGNALFD_BATCH_IDLE	(HZ / 10)

C
my $fields = <<'C';
	spinlock_t lock;
	struct signalfd_siginfo *batch;	/* kept between reads, or NULL */
	struct timer_list idle;		/* runs while there is a batch */
C
my $batch = <<'C';
static struct signalfd_siginfo *signalfd_take_batch(struct signalfd_ctx *ctx)
{
	struct signalfd_siginfo *batch;

	spin_lock_bh(&ctx->lock);
	batch = ctx->batch;
	ctx->batch = NULL;
	spin_unlock_bh(&ctx->lock);
	return batch;
}

static void signalfd_keep_batch(struct signalfd_ctx *ctx,
				struct signalfd_siginfo *batch)
{
	spin_lock_bh(&ctx->lock);
	swap(ctx->batch, batch);
	mod_timer(&ctx->idle, jiffies + SIGNALFD_BATCH_IDLE);
	spin_unlock_bh(&ctx->lock);
	kfree(batch);
}

static void signalfd_idle(struct timer_list *t)
{
	struct signalfd_ctx *ctx = from_timer(ctx, t, idle);

	kfree(signalfd_take_batch(ctx));
}

C
my $release = <<'C';
	struct signalfd_ctx *ctx = file->private_data;

	if (READ_ONCE(ctx->batch)) {
		del_timer_sync(&ctx->idle);
		kfree(ctx->batch);
	}
	kfree(ctx);
C
my $read = <<'C';
	struct signalfd_siginfo one, *batch = NULL, *out;
	int nonblock = file->f_flags & O_NONBLOCK;
	kernel_siginfo_t info;
	size_t n = 0;
	ssize_t ret;

	count /= sizeof(one);
	if (!count)
		return -EINVAL;

	/* Gather the records, so that they go out in a single copy. */
	if (count > 1)
		batch = signalfd_take_batch(ctx) ?:
			kmalloc_array(SIGNALFD_BATCH, sizeof(one), GFP_KERNEL);
	count = min_t(size_t, count, batch ? SIGNALFD_BATCH : 1);
	out = batch ?: &one;

	do {
		ret = signalfd_dequeue(ctx, &info, nonblock);
		if (unlikely(ret <= 0))
			break;
		signalfd_fillinfo(&out[n++], &info);
		nonblock = 1;
	} while (n < count);

	if (n) {
		ret = n * sizeof(one);
		if (copy_to_user(buf, out, ret))
			ret = -EFAULT;
	}
	if (batch)
		signalfd_keep_batch(ctx, batch);
	return ret;
C
my $init = <<'C';
		ctx->batch = NULL;
		spin_lock_init(&ctx->lock);
		timer_setup(&ctx->idle, signalfd_idle, 0);
C
s/(struct signalfd_ctx \{\n.*\n)(\};\n\n)/$limits$1$fields$2$batch/ or die "no signalfd_ctx\n";
s/\tkfree\(file->private_data\);\n/$release/ or die "no signalfd_release\n";
s/int signalfd_copyinfo.*\n(.*\n\{\n).*new;\n\n/void signalfd_fillinfo(struct signalfd_siginfo *ssi,\n $1/ or die "no signalfd_copyinfo\n";
s/\n \t\t\t     kernel_siginfo_t const/\n\t\t\t      kernel_siginfo_t const/ or die "no kinfo\n";
s/memset\(&new, 0, sizeof\(new\)\)/memset(ssi, 0, sizeof(*ssi))/ or die "no memset\n";
s/\bnew\.ssi_/ssi->ssi_/g or die "no fields\n";
s/\n\tif \(copy_to_user\(uinfo.*?\*uinfo\);\n//s or die "no copy\n";
s/(ssize_t signalfd_read.*?private_data;\n).*?\n(\}\n)/$1$read$2/s or die "no signalfd_read\n";
s/(\t\tctx->sigmask = \*mask;\n)/$1$init/ or die "no do_signalfd4\n";
PERL
