package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"id", "price", "quantity"}
	for typed, want := range map[string]string{
		"prcie":    `did you mean "price"?`,
		"QUANTITY": `did you mean "quantity"?`,
		"xy":       "choose from id, price, quantity",
		"shipping": "choose from id, price, quantity",
	} {
		if got := Hint(typed, known); got != want {
			t.Errorf("Hint(%q) = %s, want %s", typed, got, want)
		}
	}
}
