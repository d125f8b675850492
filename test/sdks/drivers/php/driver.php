<?php

// Runs the steps of the shared scenarios with the PHP SDK. See ../../doc.go.

declare(strict_types=1);

require 'vendor/autoload.php';
require 'Steps.php';

$steps = new Sds\Test\Steps();
while (($line = fgets(STDIN)) !== false) {
    echo $steps->answer($line), "\n";
}
