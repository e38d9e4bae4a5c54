<root BTCPP_format="4">
  <BehaviorTree ID="Dock">
    <Either>
      <Home/>
      <Drive/>
    </Either>
  </BehaviorTree>
</root>
