<!-- Drives to a goal, recovers when stuck, and recharges when the battery is low. -->
<root BTCPP_format="4" main_tree_to_execute="Deliver">
  <include path="navigate.xml"/>
  <BehaviorTree ID="Deliver">
    <RecoveryNode name="DriveOrRecharge" number_of_retries="2">
      <Sequence name="WhileCharged">
        <Inverter>
          <IsBatteryLow min_battery="20"/>
        </Inverter>
        <SubTree ID="Navigate" _autoremap="true"/>
      </Sequence>
      <Recharge target="90"/>
    </RecoveryNode>
  </BehaviorTree>
</root>
