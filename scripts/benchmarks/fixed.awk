# Prints `size` bytes or so of fixed-width records. Each has `fields` fields of `width` characters,
# drawn from the words of `letters`, of which the last `pad` are spaces. The letters all have the
# same length, so a peer that counts bytes finds the same fields. Run it with LC_ALL=C.

function value(    len, text) {
	len = width - pad
	while (len-- > 0 && length(text) < 4096)
		text = text letter[1 + int(rand() * nletters)]
	while (length(text) < (width - pad) * length(letter[1]))
		text = text text
	return substr(text, 1, (width - pad) * length(letter[1])) substr("        ", 1, pad)
}

BEGIN {
	nletters = split(ENVIRON["letters"], letter, " ")
	for (made = count = 0; made < 1000000; made += length(records[count++]))
		for (i = 0; i < fields; i++)
			records[count] = records[count] value()
	for (made = 0; made < size; made += length(record))
		printf "%s%s", record = records[int(rand() * count)], eol
}
