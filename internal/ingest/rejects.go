package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"
)

type rejectLine struct {
	Reason string `json:"reason"`
	From   string `json:"from"`
	// Feed and Offset let a retry take the message's former place.
	Feed   int64  `json:"feed,string"`
	Offset int64  `json:"offset"`
	Key    string `json:"key,omitempty"`
	// Message is empty if it is not UTF-8. Then Bytes has it.
	Message string `json:"message,omitempty"`
	Bytes   []byte `json:"message_base64,omitempty"`
}

// Retry is a Source that reads what SetAsideInFile has written.
type Retry struct {
	*File
	feeds map[int64]*Feed
}

// NewRetry takes the file's lines.
func NewRetry(f *File) Retry { return Retry{f, map[int64]*Feed{}} }

// Fetch implements Source.
func (r Retry) Fetch(ctx context.Context) ([]Message, error) {
	messages, err := r.File.Fetch(ctx)
	for i, m := range messages {
		var line rejectLine
		if json.Unmarshal(m.Value, &line) != nil || line.From == "" {
			return messages[:i], fmt.Errorf("%s is not what an ingest has set aside", &m)
		}
		if r.feeds[line.Feed] == nil {
			r.feeds[line.Feed] = &Feed{ID: line.Feed}
		}
		messages[i] = Message{Feed: r.feeds[line.Feed], Offset: line.Offset, Key: []byte(line.Key), Value: append([]byte(line.Message), line.Bytes...), from: line.From}
	}
	return messages, err
}

// SetAsideInFile returns a Run.SetAside that appends a line of JSON for each message. Copies can share the file.
func SetAsideInFile(path string) func(context.Context, []Reject) error {
	return func(_ context.Context, rejects []Reject) error {
		var lines []byte
		for _, r := range rejects {
			line := rejectLine{Reason: r.Reason.Error(), From: r.String(), Feed: r.Feed.ID, Offset: r.Offset, Key: string(r.Key), Message: string(r.Value)}
			if !utf8.Valid(r.Value) {
				line.Message, line.Bytes = "", r.Value
			}
			text, _ := json.Marshal(line) // of strings and bytes
			lines = append(append(lines, text...), '\n')
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(lines)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
		folder, err := os.Open(filepath.Dir(path))
		if err != nil {
			return err
		}
		return errors.Join(folder.Sync(), folder.Close())
	}
}
