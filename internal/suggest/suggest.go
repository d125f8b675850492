// Package suggest words the hint that follows a mistyped name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxListed    = 24
	maxNameBytes = 512
)

// Hint asks whether the known name nearest to typed was meant. If none is
// near, it lists them.
func Hint(typed string, known []string) string {
	typed = strings.ToLower(typed[:min(len(typed), maxNameBytes)])
	nearest, least := "", len(typed)/3+2
	for _, name := range known {
		if d := levenshtein.ComputeDistance(typed, strings.ToLower(name)); d < least && d < len(name) {
			nearest, least = name, d
		}
	}
	switch {
	case nearest != "":
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(known) == 0:
		return "there are none"
	case len(known) > maxListed:
		return fmt.Sprintf("choose from %s and %d more", strings.Join(known[:maxListed], ", "), len(known)-maxListed)
	}
	return "choose from " + strings.Join(known, ", ")
}
