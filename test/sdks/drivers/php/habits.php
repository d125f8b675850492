<?php

// Changes a set through a reference while its write is pending.

declare(strict_types=1);

require 'vendor/autoload.php';

$spec = new Sds\TableSpec(['id' => 'int64', 'tags' => 'string_set'], primary: ['id']);
$table = (new Sds\Client())->createTable('t', $spec);
$writer = $table->bulkWriter();
$tag = 'put';
$writer->put(['id' => 1, 'tags' => [&$tag]]);
$tag = 'changed';
$writer->flush();
echo json_encode($table->get(['id' => 1])['tags']), "\n";
