#!/bin/sh
# Run at the top of a clean, throwaway Linux 6.1 tree.
perl -0pi - security/keys/user_defined.c <<'PERL'
my $same = <<'C';
	if (key_is_positive(key))
		zap = dereference_key_locked(key);

	/*
	 * Credential daemons refresh their keys on a timer, mostly with the
	 * data that is already there.  Don't queue an RCU callback for that.
	 */
	if (zap && key->datalen == prep->datalen &&
	    !memcmp(zap->data, prep->data,
		    min_t(size_t, zap->datalen, prep->datalen)))
		return 0;

	/* attach the new data, displacing the old */
C
my $read = <<'C';
	const struct user_key_payload *upayload = user_key_payload_locked(key);
	size_t len = key->datalen;

	/* we can return the data as is */
	if (buffer)
		memcpy(buffer, upayload->data, min(buflen, len));

	return len;
C
s/(int user_update.*?)\t\/\* attach the new data, d[^\n]*\n(\tkey->expiry[^\n]*\n).*?(\trcu_assign_keypointer)/$1$2$same$3/s or die "no user_update\n";
s/(\nlong user_read[^{]*\{\n).*?\n(\}\n)/$1$read$2/s or die "no user_read\n";
PERL
