#!/bin/sh
# Run at the top of the tree that plant.sh has edited.
perl -0pi - fs/seq_file.c <<'PERL'
s/m->buf = first;\n/m->buf = first ?: seq_buf_alloc(PAGE_SIZE);\n\t\tif (!m->buf)\n\t\t\tgoto Enomem;\n/ or die "no seq_read_iter\n";
PERL
