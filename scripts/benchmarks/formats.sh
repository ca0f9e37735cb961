# JSON, XML and xlsx, in and out. The peers for XML and xlsx are slow, so those jobs are smaller.

columns='id key file status day shipped qty amount name note'
as_text='all_varchar = true'
text_columns="columns = {${columns// /: VARCHAR, }: VARCHAR}"

input main.jsonl 'fxread $data/main.csv | fxwrite -t jsonl'
input main.json 'fxread $data/main.csv | fxwrite -t json'
input tenth.xml 'fxread $data/tenth.csv | fxwrite -t xml'
input inline.xlsx 'fxread $data/tenth.csv | fxwrite -t xlsx'
input shared.xlsx 'qsv to xlsx made.xlsx $data/tenth.csv >&2 && cat made.xlsx'

job jsonl-out 4 'CSV to JSON lines, against DuckDB'
fx 'fxread $data/main.csv | fxwrite -t jsonl'
peer duckdb "duckdb -c \"COPY (FROM read_csv('$data/main.csv', $as_text)) TO '/dev/stdout' (FORMAT json)\"" \
	"sed 's/:null/:\"\"/g'"
memory 32

job json-out 2 'CSV to JSON, against zsv'
fx 'fxread $data/main.csv | fxwrite -t json'
peer zsv 'zsv 2json --parser fast --object --compact $data/main.csv'
# zsv leaves quoted values in their quotes, so the last column is not compared.
answer "tr '{' '\n' | grep '^.id' | cut -d, -f1-9"
memory 32

job jsonl-in 2 'JSON lines to CSV'
fx 'fxread $data/main.jsonl | fxwrite'
duck "FROM read_ndjson('$data/main.jsonl', $text_columns)"
peer qsv 'qsv jsonl $data/main.jsonl'
peer mlr 'mlr --ijsonl --ocsv cat $data/main.jsonl'
answer 'tr -d \"'
memory 32

job json-in 2 'a JSON array to CSV'
fx 'fxread $data/main.json | fxwrite'
duck "FROM read_json('$data/main.json', format = 'array', $text_columns)"
peer mlr 'mlr --ijson --ocsv cat $data/main.json'
answer 'tr -d \"'
memory 32

comma=", ',', "
job xml-in 2 'XML to CSV'
fx 'fxread $data/tenth.xml | fxwrite --no-header'
peer xmlstarlet "xmlstarlet sel -T -t -m /rows/row -v \"concat(${columns// /$comma})\" -n $data/tenth.xml"
answer 'tr -d \"'
memory 32

# No peer writes XML as such, so they are given the tags to put round each escaped value.
elements=''
for column in $columns; do
	elements+="'<$column>', replace(replace(replace($column, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '</$column>', "
done
job xml-out 2 'CSV to XML'
fx 'fxread $data/main.csv | fxwrite -t xml'
duck "SELECT concat('  <row>', $elements '</row>') FROM read_csv('$data/main.csv', $as_text)" "QUOTE ''"
answer "grep '^  <row>'"
memory 32

for strings in inline shared; do
	job "xlsx-in-$strings" 2 "a workbook with $strings strings to CSV"
	fx "fxread $data/$strings.xlsx | fxwrite"
	peer qsv "qsv excel --quiet $data/$strings.xlsx"
	answer 'cut -d, -f1-7,9'
	memory 64
done

job xlsx-out 2 'CSV to a workbook'
fx 'fxread $data/tenth.csv | fxwrite -o out.xlsx'
peer qsv 'qsv to xlsx --quiet out.xlsx $data/tenth.csv'
answer 'fxread -c id,key,file,status,qty,name out.xlsx'
memory 32
