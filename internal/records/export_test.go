package records

import "time"

// SetReceiptLife is for a Store that is not in use yet.
func (s *Store) SetReceiptLife(life time.Duration) { s.receiptLife = life }
