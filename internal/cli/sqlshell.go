package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	sds "sds/sdk/go"
)

const shellHelp = `End a statement with a semicolon. Also:
.tables          list the tables
.describe TABLE  show a table's keys, attributes and indexes
.quit            leave, as Ctrl-D does`

// sqlShell runs the statements of standard input. Unless a person types them, the first failure ends it.
func (a *app) sqlShell(ctx context.Context, f sqlFlags) error {
	read := a.lineReader(ctx)
	if f.stats = f.stats || a.interactive; a.interactive {
		a.notef("%s", shellHelp)
	}
	var text strings.Builder
	for line, first := 1, 1; ; line++ {
		blank := text.Len() == 0
		typed, err := read(blank)
		if errors.Is(err, io.EOF) && !a.interactive && !isBlankSQL(text.String()) {
			return atLine(first, a.runSQL(ctx, text.String(), f))
		}
		if errors.Is(err, io.EOF) || blank && strings.TrimSpace(typed) == ".quit" {
			return nil
		} else if err != nil {
			return err
		}
		if blank {
			first = line
		}
		if words := strings.Fields(typed); blank && len(words) > 0 && words[0][0] == '.' {
			err = a.shellCommand(ctx, words)
		} else if text.WriteString(typed + "\n"); blank || strings.Contains(typed, ";") || text.Len() > sds.MaxRequestBytes {
			err = a.runComplete(ctx, &text, f)
		}
		if err != nil && !a.interactive {
			return atLine(first, err)
		} else if err != nil {
			a.notef("error: %v", err)
		}
	}
}

func atLine(line int, err error) error {
	if err != nil {
		return fmt.Errorf("the statement from line %d: %w", line, err)
	}
	return nil
}

// sqlTokens finds the semicolons, and what hides them, even if that is not closed yet.
var sqlTokens = regexp.MustCompile("(?s);|'[^']*'?|\"[^\"]*\"?|`[^`]*`?|\\[[^\\]]*\\]?|--[^\n]*|/\\*.*?(\\*/|$)")

var blankSQL = regexp.MustCompile(`^(\s|--[^\n]*(\n|$)|/\*([^*]|\*+[^*/])*\*+/)*$`)

func isBlankSQL(text string) bool { return blankSQL.MatchString(text) }

// runComplete runs the statements that have ended, and leaves the rest in text.
func (a *app) runComplete(ctx context.Context, text *strings.Builder, f sqlFlags) error {
	all, start := text.String(), 0
	text.Reset()
	for _, token := range sqlTokens.FindAllStringIndex(all, -1) {
		if all[token[0]] != ';' {
			continue
		}
		if statement := all[start:token[0]]; !isBlankSQL(statement) {
			if err := a.runSQL(ctx, statement, f); err != nil {
				return err
			}
		}
		start = token[1]
	}
	if len(all)-start > sds.MaxRequestBytes {
		return fmt.Errorf("it has more than %d bytes", sds.MaxRequestBytes)
	} else if !isBlankSQL(all[start:]) {
		text.WriteString(all[start:])
	}
	return nil
}

func (a *app) shellCommand(ctx context.Context, words []string) error {
	cmd := a.tableCommand()
	switch {
	case words[0] == ".tables" && len(words) == 1:
		cmd.SetArgs([]string{"list"})
	case words[0] == ".describe" && len(words) == 2:
		cmd.SetArgs([]string{"describe", "--", strings.TrimSuffix(words[1], ";")})
	case words[0] == ".help":
		a.notef("%s", shellHelp)
		return nil
	default:
		return fmt.Errorf("unknown command %.40q; see .help", strings.Join(words, " "))
	}
	a.client.Close() // the command makes its own
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	return cmd.ExecuteContext(ctx)
}

// lineReader offers editing and history on a terminal.
func (a *app) lineReader(ctx context.Context) func(first bool) (string, error) {
	if in, isFile := a.in.(*os.File); isFile && a.interactive {
		editor := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{a.input(ctx), a.err}, "")
		return func(first bool) (string, error) {
			state, err := term.MakeRaw(int(in.Fd()))
			if err != nil {
				return "", err
			}
			if width, height, err := term.GetSize(int(in.Fd())); err == nil && width > 0 {
				_ = editor.SetSize(width, height) // ReadLine meets the same error
			}
			editor.SetPrompt(map[bool]string{true: "sds> ", false: "...> "}[first])
			line, err := editor.ReadLine()
			return line, errors.Join(err, term.Restore(int(in.Fd()), state))
		}
	}
	lines := bufio.NewScanner(transform.NewReader(a.input(ctx), unicode.BOMOverride(encoding.Nop.NewDecoder())))
	lines.Buffer(nil, sds.MaxRequestBytes)
	return func(bool) (string, error) {
		if !lines.Scan() {
			return "", cmp.Or(lines.Err(), io.EOF)
		}
		return lines.Text(), nil
	}
}
