<?xml version="1.0" encoding="UTF-8"?>
<!-- Only lists what Peer.java needs on its class path; the benchmark compiles that file with javac. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>glacis</groupId>
  <artifactId>neo4j-peer</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.neo4j</groupId>
      <artifactId>neo4j</artifactId>
      <version>5.26.0</version>
    </dependency>
  </dependencies>
</project>
