# Sorting, joining, grouping, distinct, and the latest record of each key.

main="read_csv('$data/main.csv', all_varchar = true)"
sorted='LC_ALL=C sort'

input keys.csv 'fxread $data/main.csv | fxmax -g key id |
	fxmap -r name=owner -r day=since -c key,owner,since | fxwrite'

job latest-per-key 2.5 'the latest file of each of 200,000 keys'
fx 'fxread -c key,file $data/main.csv | fxsplit -k file -d _ country+ date time |
	fxmax -g key date time | fxwrite -c key,file'
duck "SELECT key, arg_max(file, right(file, 13)) AS file FROM $main GROUP BY key"
answer "$sorted"

job latest-record 2.5 'the whole latest record of each of 200,000 keys'
fx 'fxread $data/main.csv | fxsplit -k file -d _ country+ date time | fxmax -g key date time |
	fxwrite -x country,date,time'
duck "SELECT unnest(arg_max(t, right(file, 13))) FROM $main t GROUP BY key"
answer "$sorted"

job sort 3 'sort by a text and a number'
fx 'fxread $data/main.csv | fxsort key amount | fxwrite'
duck "FROM $main ORDER BY key, amount::DECIMAL(18, 2)"
peer sort '{ head -n 1 && LC_ALL=C sort -s -S 2G -t, -k2,2 -k8,8n; } <$data/main.csv'
answer 'cut -d, -f2,8'

job sort-spilling 2 'sort by a text, in 64 MiB'
fx 'fxread $data/main.csv | fxsort -S 64M key | fxwrite'
peer sort '{ head -n 1 && LC_ALL=C sort -s -S 64M -t, -k2,2; } <$data/main.csv'
answer 'cut -d, -f1,2'
memory 128

job join 4 'join to 200,000 records'
fx 'fxread $data/main.csv | fxjoin -k key $data/keys.csv | fxwrite'
duck "FROM $main a JOIN read_csv('$data/keys.csv', all_varchar = true) b USING (key)"
peer xsv 'xsv join key $data/main.csv key $data/keys.csv' 'xsv select 1-10,12-'
answer "$sorted"

job group 2 'count and sum in 200,000 groups'
fx "fxread -c key,amount $data/main.csv | fxgroup -g key 'n = count()' 'total = sum(amount)' | fxwrite"
duck "SELECT key, count(*) AS n, sum(amount) AS total
	FROM read_csv('$data/main.csv', types = { amount: 'DECIMAL(18, 2)' }) GROUP BY key"
answer "$sorted"

job distinct 2 'the distinct pairs of two columns'
fx 'fxread -c key,status $data/main.csv | fxfilter --distinct | fxwrite'
duck "SELECT DISTINCT key, status FROM $main"
answer "$sorted"

# Orders of input that undo some algorithms. Each may take twice as long as a random one.

filler=$(printf 'common/%.0s' {1..12})
with_key() {
	echo "fxread \$data/main.csv | fxfilter --head 1000000 | fxmap 'k = $1' -c k,id,amount | fxwrite"
}
input order-random.csv "$(with_key "concat(key, id, \"$filler\")")"
input order-prefixed.csv "$(with_key "concat(\"$filler\", key, id)")"
input order-equal.csv "$(with_key "\"K0000007000000$filler\"")"
input order-sorted.csv 'fxread $data/order-random.csv | fxsort k | fxwrite'
input order-reversed.csv 'fxread $data/order-random.csv | fxsort k:desc | fxwrite'

for order in random sorted reversed equal prefixed; do
	input order-$order-keys.csv \
		"fxread -c k,id \$data/order-$order.csv | fxfilter --distinct=k | fxwrite"
done

while read -r called stage; do
	for order in sorted reversed equal prefixed; do
		job "$called-$order" 0.5 "$called on $order keys, against random ones"
		fx "fxread $data/order-$order.csv | ${stage/ORDER/$order} | fxwrite"
		peer 'fxread (random)' "fxread $data/order-random.csv | ${stage/ORDER/random} | fxwrite"
		answer 'head -n 1'
	done
done <<END
sort fxsort k
join fxjoin -k k $data/order-ORDER-keys.csv
group fxgroup -g k 'total = sum(amount)'
distinct fxfilter --distinct=k
max fxmax k
max-each fxmax -g k amount
top fxmax --top 100 k
END

# 2 GB in 64 MiB with 64 descriptors. Half the records have the first id as their key, and the
# others have their own.

input large.csv "sample main 20000000 | fxread |
	fxmap 'key = if(qty < 500, \"7000001\", id)' | fxwrite"

while read -r called stage; do
	job "large-$called" 0 "2 GB in 64 MiB: $stage"
	fx "ulimit -n 64; fxread $data/large.csv | $stage -S 64M | fxwrite" 'wc -l'
	memory 128
done <<END
sort fxsort key
max fxmax -g key --top 3 amount
join-left-skew fxjoin -k key=id $data/large.csv
join-right-skew fxjoin -k id=key --full $data/large.csv
group fxgroup -g key 'n = count()' 'total = sum(amount)' 'ids = distinct(id)'
pivot fxgroup -g key --pivot status 'n = count()'
profile fxgroup --profile
distinct fxfilter --distinct=key,file
END
