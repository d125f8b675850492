<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>sds</groupId>
  <artifactId>sdk-test</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>sds</groupId>
      <artifactId>sds-client</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>
</project>
