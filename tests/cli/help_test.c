/* Help, the man page, suggestions, colour and completion. */
#include "tests/harness/harness.h"

SUITE(help);

Test(help, every_command_has_examples_and_a_part_of_the_man_page)
{
    g_auto(GStrv) commands =
        g_strsplit(run_ok("cltape --help | awk '/^  /{printf \"%%s \", $1}'")->out, " ", 0);
    const char *man_page = read_file(text("%s/share/man/man1/cltape.1", g_getenv("PREFIX")));
    cr_assert_geq(g_strv_length(commands), 20);
    for (char **command = commands; **command; command++) {
        assert_matches(run_ok("cltape help %s", *command)->out,
                       text("^Examples:\n(.*\n)*.*cltape %s\\b", *command));
        assert_contains(man_page, text(".SS cltape %s ", *command));
    }
    assert_matches(run_ok("cltape --version")->out, "^cltape \\d+\\.\\d+\\.\\d+$");
}

Test(help, a_typing_error_gets_the_nearest_word)
{
    static const char *const slips[][2] = {
        {"repaly", "did you mean 'replay'?"},
        {"minimise", "did you mean 'minimize'?"},
        {"--verison", "did you mean '--version'?"},
        {"replay --tolerence=1 x", "did you mean --tolerance?"},
        {"suite s --shards 1/2", "did you mean --shard?"},
        {"info x -json", "did you mean --json?"},
        {"xylophone", "'cltape --help' lists them"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++) {
        const struct run *refusal = run("cltape %s", slips[i][0]);
        assert_status(refusal, 2);
        assert_contains(refusal->err, slips[i][1]);
    }
}

static const char *on_terminal(const char *environment)
{
    return run_ok("env -u NO_COLOR TERM=xterm %s script -qec 'cltape suite .' /dev/null",
                  environment)
        ->out;
}

Test(help, colour_and_progress_are_for_terminals)
{
    record("everyday three_calls");
    assert_contains(on_terminal(""), "\033[1;32m");
    assert_contains(on_terminal(""), "1 of 1 done");
    assert_lacks(on_terminal("NO_COLOR=1"), "\033[1;32m");
    assert_lacks(on_terminal("TERM=dumb"), "\033");
    const char *piped = run_ok("TERM=xterm cltape suite . 2>&1")->out;
    assert_lacks(piped, "\033");
    assert_lacks(piped, "done");
}

static const char *completions(const char *words)
{
    return run_ok("bash -c '. /usr/share/bash-completion/bash_completion; "
                  ". \"$PREFIX/share/bash-completion/completions/cltape\"; "
                  "COMP_WORDS=(cltape %s) COMP_LINE=\"cltape %s\"; COMP_POINT=${#COMP_LINE} "
                  "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _cltape; echo \"${COMPREPLY[*]}\"'",
                  words, words)
        ->out;
}

Test(help, bash_completes_commands_options_and_traces)
{
    run_ok("touch a.cltape a.txt");
    assert_text(completions("rep"), "replay report repack\n");
    assert_text(completions("suite --sh"), "--shard\n");
    assert_text(completions("replay a"), "a.cltape\n");
    assert_contains(completions("replay --on poc"), "pocl.icd");
}
