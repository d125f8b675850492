package specfile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var ttlUnits = []struct {
	name    string
	seconds int64
}{{"day", 86400}, {"hour", 3600}, {"minute", 60}, {"second", 1}}

var ttlText = regexp.MustCompile(`^(\d{1,10}) *([a-z]+)$`)

// ParseTTL reads "never", which gives zero, or a whole number of seconds,
// minutes, hours or days, such as "90s" or "30 days". A bare number could be meant as any of them.
func ParseTTL(text string) (time.Duration, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	if clean == "never" || clean == "-1" {
		return 0, nil
	}
	if match := ttlText.FindStringSubmatch(clean); match != nil {
		count, _ := strconv.ParseInt(match[1], 10, 64) // ten digits fit
		for _, unit := range ttlUnits {
			spellings := []string{unit.name[:1], unit.name, unit.name + "s"}
			named := slices.Contains(spellings, match[2])
			if seconds := count * unit.seconds; named && seconds > 0 && seconds <= math.MaxInt32 {
				return time.Duration(seconds) * time.Second, nil
			}
		}
	}
	return 0, fmt.Errorf("a ttl is never, or a whole number with a unit, up to 68 years, such as 90s, 15m, 12h or 30d; not %.40q", text)
}

// FormatTTL is the reverse of ParseTTL.
func FormatTTL(ttl time.Duration) string {
	seconds := int64(ttl / time.Second)
	for _, unit := range ttlUnits {
		if seconds > 0 && seconds%unit.seconds == 0 {
			return fmt.Sprint(seconds/unit.seconds, unit.name[:1])
		}
	}
	return "never"
}
