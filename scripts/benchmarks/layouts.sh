# Fixed-width files, printed reports and typed CSV.

# Records of 134 ASCII characters, since the peers count bytes.
input ledger.dat "sample main | LC_ALL=C tr -d '\"' | LC_ALL=C tr '\\200-\\377' x | awk -F, 'NR > 1 {
	printf \"%-8s%-8s%-28s%-5s%-11s%-11s%4s%10s%-16s%-33s\\n\",
		\$1, \$2, \$3, \$4, \$5, \$6, \$7, \$8, \$9, \$10 }'"
input orders.txt 'awk -f $root/scripts/benchmarks/orders.awk -v accounts=42000'
input many-orders.txt 'awk -f $root/scripts/benchmarks/orders.awk -v accounts=126000 -v grand=1'

widths=id:8,key:8,file:28,status:5,day:11,shipped:11,qty:4,amount:10,name:16,note:33
cuts=1-8,9-16,17-44,45-49,50-60,61-71,72-75,76-85,86-101,102-134
input ledger.fx "fxread -w $widths \$data/ledger.dat"
input ledger.ebcdic 'tr -d "\n" <$data/ledger.dat | iconv -t cp037'
unpadded="sed 's/ *, */,/g; s/ *\$//'"

job fixed-width 5 'fixed-width records to CSV'
fx "fxread -w $widths \$data/ledger.dat | fxwrite --no-header"
peer zsv "zsv select --fixed 8,16,44,49,60,71,75,85,101,134 \$data/ledger.dat"
peer 'cut (no trimming)' "cut -c $cuts --output-delimiter , \$data/ledger.dat" "$unpadded"
peer 'mawk (no trimming)' "mawk -v OFS=, '{ print substr(\$0, 1, 8), substr(\$0, 9, 8),
	substr(\$0, 17, 28), substr(\$0, 45, 5), substr(\$0, 50, 11), substr(\$0, 61, 11),
	substr(\$0, 72, 4), substr(\$0, 76, 10), substr(\$0, 86, 16), substr(\$0, 102, 33) }' \
	\$data/ledger.dat" "$unpadded"
memory 64

job ebcdic 1 'EBCDIC records without line ends to CSV'
fx "fxread -l <(printf '%s\n' 'format fixed' 'encoding cp037' 'record-length 134' row \\
	' id 1-8' ' status 45-49' ' amount 76-85') \$data/ledger.ebcdic | fxwrite --no-header"
peer 'dd (no trimming)' 'dd if=$data/ledger.ebcdic bs=1M cbs=134 conv=ascii status=none |
	cut -c 1-8,45-49,76-85 --output-delimiter ,' "$unpadded"
memory 64

job write-fixed 1 'a stream to fixed-width records'
fx "fxwrite -w $widths <\$data/ledger.fx"
peer mawk "mawk -F '\t' 'NR > 1 { printf \"%-8s%-8s%-28s%-5s%-11s%-11s%-4s%-10s%-16s%-33s\\n\",
	\$1, \$2, \$3, \$4, \$5, \$6, \$7, \$8, \$9, \$10 }' \$data/ledger.fx"
memory 64

orders=$root/scripts/examples/printed-reports/orders.layout

job report 4 'a printed report to CSV, with its totals checked'
fx "fxread -l $orders \$data/orders.txt | fxwrite"
peer mawk 'mawk -f $root/scripts/benchmarks/read-orders.awk $data/orders.txt'
memory 64

job report-held 4 'a report whose grand total holds every row back'
fx "fxread -l <(cat $orders \$root/scripts/benchmarks/grand-total.layout) \$data/many-orders.txt | fxwrite"
peer mawk 'mawk -f $root/scripts/benchmarks/read-orders.awk -v hold=1 $data/many-orders.txt'
memory 64

job typed-csv 2 'CSV with five of its ten columns typed and checked'
fx 'fxread -l $root/scripts/benchmarks/main.layout $data/main.csv | fxwrite'
duck "FROM read_csv('$data/main.csv', header = true, auto_detect = false, escape = '\"',
	dateformat = '%d/%m/%Y',
	columns = { id: BIGINT, key: VARCHAR, file: VARCHAR, status: VARCHAR, day: VARCHAR,
		shipped: DATE, qty: INTEGER, amount: 'DECIMAL(18, 2)', name: VARCHAR, note: VARCHAR })
	SELECT * REPLACE (day::DATE AS day)"
answer 'tr -d \"'
memory 64

# Shapes unlike the ledger's, of 40 MB each. fx is to be the fastest on all of them.
for shape in narrow wide tiny huge crlf unicode escapes unended pipe; do
	fields=10 width=12 pad=3 letters='a b c d e f g h' letter_bytes=1 eol='\n' room='' layout=row
	file=$data/$shape.dat ours='' theirs='' # what feeds each side, if it is not to open the file
	case $shape in
	narrow) fields=2 width=6 pad=1 ;;
	wide) fields=2000 width=6 pad=1 room='-c 2048' ;;
	tiny) fields=40 width=1 pad=0 ;;
	huge) fields=2 width=1000000 room='-r 4000000 -B 8000000' ;;
	crlf) eol='\r\n' ;;
	unicode) letters='д ж λ é ü ñ' letter_bytes=2 ;;
	escapes) letters='a b c \ "' ;;
	unended)
		eol='' layout='record-length 120\nrow'
		theirs="dd if=$file bs=1M cbs=120 conv=unblock status=none |"
		;;
	pipe) ours="cat $file |" theirs=$ours ;;
	esac

	bytes=$(((width - pad) * letter_bytes + pad)) ends='' cuts=''
	for ((at = 1; at <= fields; at++)); do
		layout+="\\n c$at $((at * width - width + 1))-$((at * width))"
		ends+=,$((at * bytes)) cuts+=,$((at * bytes - bytes + 1))-$((at * bytes))
	done
	input "$shape.layout" "printf '$layout\\n'"
	input "$shape.dat" "LC_ALL=C letters='$letters' awk -f \$root/scripts/benchmarks/fixed.awk \\
		-v size=40000000 -v fields=$fields -v width=$width -v pad=$pad -v 'eol=$eol'"

	job "fixed-$shape" 1 "$shape.dat, $fields fields of $width, to CSV"
	fx "${ours:-<$file} fxread -l $data/$shape.layout | fxwrite --no-header"
	peer zsv "${theirs:-<$file} zsv select $room --fixed ${ends#,}"
	peer 'cut (no trimming)' "${theirs:-<$file} cut -c ${cuts#,} --output-delimiter ,"
	peer 'mawk (no trimming)' "${theirs:-<$file} mawk '{
		for (at = 1; at <= $((fields * bytes - bytes)); at += $bytes)
			printf \"%s,\", substr(\$0, at, $bytes)
		print substr(\$0, at, $bytes) }'"
	answer "tr -d ' \"'"
done
