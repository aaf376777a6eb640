#!/usr/bin/env bash
# Measuring one row of the table. For `run`, which sets $cltape, $faulty, $results and $scratch.
# shellcheck disable=SC2154

readonly time_limit=900 # seconds for one run or replay
declare -A row
failed_rows=0

print_heading() {
    echo '| Program | Driver | Same output | Replay matches | Calls | Outputs checked | Adaptations' \
        '| Spoiled kernels noticed | Traces, kB | Plain, s | Recorded, s | Replay, s | Result |'
    echo '|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|'
}

begin_row() {
    row=([program]=$1 [driver]=$2 [problems]=0)
    local key
    for key in runs same replays matches calls outputs adaptations spoiled noticed bytes \
        plain recorded replay; do
        row[$key]=0
    done
}

add() {
    row[$1]=$((${row[$1]} + $2))
}

problem() {
    echo "corpus: ${row[program]} on ${row[driver]}: $*" >&2
    add problems 1
}

seconds() {
    printf '%d.%d' $(($1 / 1000000)) $(($1 / 100000 % 10))
}

end_row() {
    local result=pass noticed=-
    ((row[replays])) || problem "nothing was replayed"
    ((row[spoiled] == 0)) || noticed="${row[noticed]}/${row[spoiled]}"
    if ((row[problems])); then
        result=FAIL
        failed_rows=$((failed_rows + 1))
    fi
    printf '| %s ' "${row[program]}" "${row[driver]}" "${row[same]}/${row[runs]}" \
        "${row[matches]}/${row[replays]}" "${row[calls]}" "${row[outputs]}" "${row[adaptations]}" \
        "$noticed" $(((row[bytes] + 500) / 1000)) "$(seconds "${row[plain]}")" \
        "$(seconds "${row[recorded]}")" "$(seconds "${row[replay]}")" "$result"
    echo '|'
}

# observe STEM COMMAND...: leaves the output in STEM.out and STEM.err, and the status and the
# microseconds taken in STEM.status and STEM.time. Plain runs, recorded runs and replays each have
# their own kernel cache, so that their times can be compared.
observe() {
    local stem=$1 start=${EPOCHREALTIME/./} status=0
    local -x POCL_CACHE_DIR=$scratch/pocl-${stem##*[./]}
    shift
    # The outer redirection hides the shell's own remark on a death by signal.
    { timeout "$time_limit" "$@" </dev/null >"$stem.out" 2>"$stem.err" || status=$?; } 2>/dev/null
    echo "$status" >"$stem.status"
    echo $((${EPOCHREALTIME/./} - start)) >"$stem.time"
}

# run_plain CASE COMMAND...
run_plain() {
    mkdir -p "$results/$1"
    observe "$results/$1/plain" "${@:2}"
}

# run_recorded CASE COMMAND...
run_recorded() {
    observe "$results/$1/recorded" "$cltape" record -o "$results/$1/t.cltape" -- "${@:2}"
}

has_succeeded() {
    [[ $(<"$results/$1/plain.status") == 0 ]]
}

all_output() {
    cat "$1.status" "$1.out"
    sed '/^cltape: /d' "$1.err"
}

# compare_runs CASE [VIEW]: VIEW prints what must be the same, given a STEM.
compare_runs() {
    local folder=$results/$1 view=${2:-all_output}
    add runs 1
    add plain "$(<"$folder/plain.time")"
    add recorded "$(<"$folder/recorded.time")"
    if diff <("$view" "$folder/plain") <("$view" "$folder/recorded") >"$folder/difference"; then
        add same 1
    else
        problem "recording changed the program; see $folder/difference"
    fi
}

# field STEM FILTER: a value from the JSON in STEM.out, or 0
field() {
    local value
    value=$(jq -r "$2" "$1.out" 2>/dev/null) || true
    echo "${value:-0}"
}

replay_trace() {
    local trace=$1 stem=${1%.cltape}.replay
    observe "$stem" "$cltape" replay "$trace" --json
    add replays 1
    add bytes "$(stat --format %s "$trace")"
    add replay "$(<"$stem.time")"
    add calls "$(field "$stem" .calls)"
    add outputs "$(field "$stem" .outputs_checked)"
    add adaptations "$(field "$stem" '.adaptations | length')"
    [[ $(field "$stem" '.adaptations | length') == 0 ]] || problem "adapted; see $stem.out"
    if [[ $(field "$stem" .verdict) == match && $(<"$stem.status") == 0 ]]; then
        add matches 1
    else
        problem "no match; see $stem.out and $stem.err"
    fi
}

# A match means something only if the same trace is a mismatch when no kernel does its work, or
# with $spoiling set to FAULTY_CORRUPT, when each gets a bit wrong.
replay_spoiled() {
    local trace=$1 stem=${1%.cltape}.spoiled
    observe "$stem" "$cltape" replay "$trace" --json --on "$faulty,${spoiling:-FAULTY_SKIP}=*"
    add spoiled 1
    if [[ $(field "$stem" .verdict) == mismatch && $(field "$stem" .first.offset) != null ]]; then
        add noticed 1
    else
        problem "spoiled kernels went unnoticed; see $stem.out and $stem.err"
    fi
}

# each_trace CASE FUNCTION
each_trace() {
    local trace
    [[ -e $results/$1/t.cltape ]] || problem "no trace; see $results/$1/recorded.err"
    for trace in "$results/$1"/*.cltape; do
        "$2" "$trace"
    done
}
