package hbase

import "testing"

func TestOnlyReleasesThatCheckConditionsAreAccepted(t *testing.T) {
	for version, accepted := range map[string]bool{"2.5.0": true, "2.6.4-hadoop3": true, "2.10.1": true, "3.0.0-beta-1": true, "2.4.18": false, "1.7.2": false, "": false} {
		if err := checkVersion(version); (err == nil) != accepted {
			t.Errorf("%q: %v", version, err)
		}
	}
}
