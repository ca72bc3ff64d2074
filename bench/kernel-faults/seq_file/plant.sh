#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - fs/seq_file.c <<'PERL'
my $trim = <<'C';
/*
 * Monitoring tools keep files open and rewind them.  Don't let one large
 * record pin its buffer for good.  Called with nothing buffered.
 */
static void seq_buf_trim(struct seq_file *m)
{
	if (m->size <= PAGE_SIZE)
		return;

	kvfree(m->buf);
	WRITE_ONCE(m->buf, NULL);
	m->size = 0;
}

C
my $early = <<'C';
	/* The allocation may enter reclaim, so keep it out of the mutex. */
	if (!READ_ONCE(m->buf)) {
		first = seq_buf_alloc(PAGE_SIZE);
		if (!first)
			return -ENOMEM;
	}

C
my $install = <<'C';
		m->buf = first;
		m->size = PAGE_SIZE;
		first = NULL;
C
s/(\/\*\*\n \*\tseq_open -)/$trim$1/ or die "no seq_open\n";
s/(\nssize_t seq_read_iter.*?)(\tvoid \*p;\n.*?)(\tmutex_lock.*?grab buffer[^{]*\{\n).*?Enomem;\n(.*?\tmutex_unlock[^\n]*\n)/$1\tchar *first = NULL;\n$2$early$3$install$4\tkvfree(first);\n/s or die "no seq_read_iter\n";
s/(\t+)(retval = file->f_pos = offset;\n)/$1$2$1if (!offset)\n$1\tseq_buf_trim(m);\n/ or die "no seq_lseek\n";
PERL
