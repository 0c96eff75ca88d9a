<?xml version="1.0"?>
<pfsense>
  <system><hostname>gate</hostname></system>
  <interfaces>
    <wan><enable/><if>em0</if><ipaddr>203.0.113.2</ipaddr><subnet>24</subnet><blockpriv/></wan>
    <lan><enable/><if>em1</if><ipaddr>10.0.0.1</ipaddr><subnet>24</subnet></lan>
    <opt1><enable/><descr>DMZ</descr><if>em2</if><ipaddr>10.1.0.1</ipaddr><subnet>24</subnet></opt1>
    <opt2><enable/><descr>PLANT</descr><if>em3</if><ipaddr>10.2.0.1</ipaddr><subnet>24</subnet></opt2>
  </interfaces>
  <ifgroups><ifgroupentry><ifname>INSIDE</ifname><members>lan opt1</members></ifgroupentry></ifgroups>
  <gateways><gateway_item><name>CELLS</name><interface>opt2</interface></gateway_item></gateways>
  <staticroutes><route><network>10.3.0.0/16</network><gateway>CELLS</gateway></route></staticroutes>
  <aliases>
    <alias><name>Admins</name><type>host</type><address>10.0.0.5-10.0.0.6 Everyone</address></alias>
    <alias><name>Everyone</name><type>host</type><address>Admins</address></alias>
    <alias><name>Remote</name><type>port</type><address>22 5900:5901</address></alias>
    <alias><name>Feed</name><type>urltable</type><address>https://example.com/list</address></alias>
  </aliases>
  <nat>
    <rule>
      <interface>wan</interface><protocol>tcp</protocol><source><any/></source>
      <destination><network>wanip</network><port>8080-8081</port></destination>
      <target>10.1.0.5</target><local-port>80</local-port><associated-rule-id>pass</associated-rule-id>
    </rule>
    <rule>
      <interface>wan</interface><protocol>tcp</protocol><source><any/></source>
      <destination><network>wanip</network><port>2222</port></destination><target>10.1.0.5</target><local-port>22</local-port>
    </rule>
    <onetoone><interface>wan</interface><external>203.0.113.9</external><source><address>10.1.0.6</address></source><destination><any/></destination></onetoone>
  </nat>
  <filter>
    <rule><type>pass</type><floating>yes</floating><protocol>tcp</protocol><source><network>opt1</network></source><destination><any/><port>7000-7001</port></destination></rule>
    <rule><type>block</type><floating>yes</floating><protocol>tcp</protocol><source><any/></source><destination><any/><port>7001</port></destination></rule>
    <rule><type>block</type><interface>wan</interface><source><address>Feed</address></source><destination><any/></destination></rule>
    <rule><type>pass</type><interface>wan</interface><protocol>tcp</protocol><source><any/></source><destination><address>10.1.0.6</address><port>25</port></destination></rule>
    <rule><type>pass</type><interface>lan</interface><protocol>tcp</protocol><source><address>Admins</address></source><destination><any/><port>Remote</port></destination></rule>
    <rule><type>block</type><interface>lan</interface><source><any/></source><destination><address>10.3.0.0/16</address></destination></rule>
    <rule><type>pass</type><interface>lan</interface><source><network>lan</network></source><destination><network>opt2</network><not/></destination></rule>
    <rule><type>pass</type><disabled/><interface>opt1</interface><source><any/></source><destination><any/></destination></rule>
    <rule><type>reject</type><interface>INSIDE</interface><protocol>tcp</protocol><source><any/></source><destination><any/><port>5901</port></destination></rule>
  </filter>
</pfsense>
