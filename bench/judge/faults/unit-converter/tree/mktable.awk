# Turns units.def into the initialiser of the unit table.

function row(name, unit) {
	printf "\t{ \"%s\", %s, %s },\n", name,
	    quantity[unit] ? "\"" quantity[unit] "\"" : 0, size[unit] ? size[unit] : 0
}

BEGIN {
	print "/* Generated from units.def; do not edit. */"
	print "static const struct unit units[] = {"
}

$1 == "unit" {
	quantity[$2] = $3
	size[$2] = $4
	row($2, $2)
}

$1 == "alias" {
	row($2, $3)
}

END {
	print "};"
}
