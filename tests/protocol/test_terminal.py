"""`draftline ask` and its neighbours."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from programs import draftline
from scripted import call, edit, write


def at_a_terminal(folder, typed, *arguments):
    import pty

    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    command = [sys.executable, "-m", "draftline", *arguments]
    done = subprocess.run(command, cwd=folder, stdin=theirs, capture_output=True, text=True, check=False)
    os.close(ours)
    os.close(theirs)
    return done


def test_a_chat_is_one_conversation(project, model):
    model.reply("[done]", write("fizzbuzz.js", "count(100);\n"))
    model.reply("[done]", edit("fizzbuzz.js", "100", "15"))
    model.reply("It counts to 15.")
    typed = "create fizzbuzz.js\ny\nmake it stop at 15\ny\nwhat does this file do?\n/quit\n"
    done = at_a_terminal(project, typed, "ask")
    assert done.returncode == 0 and "It counts to 15." in done.stdout and "model: scripted" in done.stderr
    assert (project / "fizzbuzz.js").read_text() == "count(15);\n"
    assert "create fizzbuzz.js" in model.sent() and "accepted changes to fizzbuzz.js" in model.sent()


def test_each_hunk_is_asked_about(project, model):
    (project / "a.txt").write_text("a\nb\nc\nd\n")
    model.reply("[done]", edit("a.txt", "a", "A"), edit("a.txt", "d", "D"))
    assert at_a_terminal(project, "n\nwhat\ny\n", "ask", "go", "a.txt").returncode == 0
    assert (project / "a.txt").read_text() == "a\nb\nc\nD\n"


def test_with_no_terminal_nothing_is_written_and_yes_approves_no_command(project, model):
    model.reply("[done]", write("a.txt", "a\n"))
    done = draftline(project, "ask", "go", input="y\n")
    assert "+a" in done.stdout and not list(project.iterdir())
    model.reply(call("run_command", command="echo ran > b.txt"))
    assert "Denied" in draftline(project, "ask", "--yes", "go").stderr
    assert not list(project.iterdir())


def test_a_models_escape_codes_stay_text(project, model):
    model.reply("\x1b]0;title\x07[red]", write("a.txt", "\x1b[2Khidden\n"))
    done = draftline(project, "ask", "go")
    assert (
        "\x1b" not in done.stdout + done.stderr and "[red]" in done.stdout and r"\x1b[2Khidden" in done.stdout
    )


def test_ctrl_c_stops_the_turn_and_applies_nothing(project, model):
    model.reply(write("a.txt", "a\n"), "more", threading.Event())
    command = [sys.executable, "-m", "draftline", "ask", "--yes", "go"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        assert process.stdout.read(4) == b"more"
        process.send_signal(signal.SIGINT)
        assert b"+a" in process.stdout.read()
    assert process.returncode == 130 and not list(project.iterdir())


@pytest.mark.parametrize(
    ("environment", "remedy"),
    [
        ({"DRAFTLINE_MODEL": "deepseek"}, "DEEPSEEK_API_KEY"),
        ({"DRAFTLINE_MAX_STEPS": "many"}, "whole number"),
    ],
)
def test_a_failure_is_one_message_and_a_status(project, environment, remedy):
    done = draftline(project, "ask", "--diff", "go", env=os.environ | environment)
    assert (done.returncode, done.stdout) == (1, "")
    assert remedy in done.stderr and done.stderr.count("\n") == 1


def test_doctor_shows_sources_and_makes_a_tool_call(project, model, monkeypatch):
    monkeypatch.setenv("DRAFTLINE_API_KEY", "short")
    model.reply(call("read_file", path="notes.txt"))
    done = draftline(project, "doctor")
    assert done.returncode == 0 and "made a tool call" in done.stdout and "short" not in done.stdout
    assert "model = scripted  [the environment]" in done.stdout
    assert "DRAFTLINE_MODE=rewrite" in draftline(project, "doctor").stdout


def test_trust_is_remembered_and_revoked(project):
    (project / ".env").write_text("DEEPSEEK_API_KEY=abc\n")
    assert "DEEPSEEK_API_KEY" in draftline(project, "trust").stdout
    assert draftline(project, "grants").stdout == "1  dotenv  .env\n"
    assert draftline(project, "grants", "--revoke", "1").stdout == ""


def test_a_command_is_approved_at_the_terminal_and_reads_typed_input(project, model):
    model.reply(call("run_command", command="read word; echo got $word"))
    done = at_a_terminal(project, "allow and type input\nhello\n", "ask", "go")
    assert "read word; echo got $word" in done.stderr
    assert "got hello" in model.results()[0]
