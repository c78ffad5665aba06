-- One row per line below the header. Nothing is guessed, and every cell is text.
select *
from read_csv(
    $file,
    auto_detect = false,
    header = false,
    skip = $skip,
    delim = $delimiter,
    quote = '"',
    escape = $escape,
    max_line_size = $longest_line,
    columns = $types,
    hive_partitioning = false,
    store_rejects = true,
    rejects_limit = $rejects_limit
)
