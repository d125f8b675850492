package cdc

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const wallLayout = "2006-01-02 15:04:05.999999999"

// formatTime writes a number of units as MySQL would.
func formatTime(n int64, t *Type) (plain, error) {
	const mostDays = 10_000 * 366
	if t.Kind == Date {
		if n > mostDays || n < -mostDays {
			return plain{}, errors.New("is too large for the days of a date")
		}
		return plain{kind: Date, text: time.Unix(0, 0).UTC().AddDate(0, 0, int(n)).Format(time.DateOnly)}, nil
	}
	perSecond, sign := int64(time.Second/t.Unit), ""
	if t.Kind == Duration && n < 0 {
		n, sign = -n, "-"
	}
	seconds := n / perSecond
	if seconds > mostDays*86400 || seconds < -mostDays*86400 {
		return plain{}, fmt.Errorf("is too large for a time in units of %s", t.Unit)
	}
	at := time.Unix(seconds, n%perSecond*int64(t.Unit)).UTC()
	switch t.Kind {
	case Duration:
		return plain{kind: Duration, text: fmt.Sprintf("%s%02d:%s", sign, seconds/3600, at.Format("04:05.999999999"))}, nil
	case Instant:
		return plain{kind: Instant, text: at.Format(time.RFC3339Nano)}, nil
	}
	return plain{kind: DateTime, text: at.Format(wallLayout)}, nil
}

var durationForm = regexp.MustCompile(`^(-?\d+):(\d\d):(\d\d(?:\.\d{1,9})?)$`)

// countUnits gives a time as units since 1970, and a Duration as units.
func (p plain) countUnits(o Options) (int64, error) {
	var nanoseconds big.Int
	if parts := durationForm.FindStringSubmatch(p.text); parts != nil && p.kind == Duration {
		d, err := time.ParseDuration(parts[1] + "h" + parts[2] + "m" + parts[3] + "s")
		if err != nil {
			return 0, errors.New("is too long a time")
		}
		nanoseconds.SetInt64(int64(d))
	} else {
		at, err := p.moment(o.Zone)
		if err != nil {
			return 0, err
		}
		nanoseconds.Add(nanoseconds.Mul(big.NewInt(at.Unix()), big.NewInt(1e9)), big.NewInt(int64(at.Nanosecond())))
	}
	unit := cmp.Or(o.Unit, time.Millisecond)
	return whole(new(big.Rat).SetFrac(&nanoseconds, big.NewInt(int64(unit))), "is finer than "+unit.String()+"; a string keeps it, as does a smaller unit in the mapping of an ingest")
}

func (p plain) moment(zone *time.Location) (time.Time, error) {
	if ms, err := strconv.ParseInt(p.number, 10, 64); err == nil {
		return time.UnixMilli(ms), nil
	}
	if at, err := time.Parse(time.RFC3339, p.text); err == nil {
		return at, nil
	}
	layout := wallLayout
	if p.kind == Date {
		layout, p.text = time.DateOnly, strings.TrimSuffix(p.text, "Z")
	}
	wall, err := time.Parse(layout, p.text)
	switch {
	case err != nil:
		return wall, errors.New("is no time that an integer can hold; a string keeps it")
	case p.kind != Instant:
		return wall, nil
	case zone == nil:
		return wall, errors.New("is in the time zone of the Canal process; name that with --zone")
	}
	at, _ := time.ParseInLocation(layout, p.text, zone)
	for _, shift := range []time.Duration{0, -time.Hour, -time.Hour / 2, time.Hour / 2, time.Hour} {
		if same := at.Add(shift).Format(layout) == wall.Format(layout); same != (shift == 0) {
			return at, fmt.Errorf("comes twice or never in the zone %s; run Canal in UTC", zone)
		}
	}
	return at, nil
}
